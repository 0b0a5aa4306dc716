import { pathToFileURL } from 'node:url';

/** The three connectors of the main job. Their topics and indexes start with `prefix`. */
export function pipeline({ jdbcUrl, searchUrl, dir, prefix }, { source = {}, search = {}, lake = {} } = {}) {
  const topics = { 'topics.regex': `${prefix}.*` };
  return {
    database: {
      'connector.class': 'io.confluent.connect.jdbc.JdbcSourceConnector',
      'connection.url': jdbcUrl,
      'topic.prefix': prefix,
      'key.mode': 'primary_key',
      ...source,
    },
    search: {
      'connector.class': 'io.confluent.connect.elasticsearch.ElasticsearchSinkConnector',
      'connection.url': searchUrl,
      ...topics,
      ...search,
    },
    lake: {
      'connector.class': 'io.confluent.connect.hdfs.HdfsSinkConnector',
      'format.class': 'io.confluent.connect.hdfs.parquet.ParquetFormat',
      'store.url': pathToFileURL(`${dir}/lake`).href,
      'flush.size': 1000,
      ...topics,
      ...lake,
    },
  };
}

export function searchClient(url: string) {
  const post = async (route, body?) =>
    (
      await fetch(url + route, {
        method: 'POST',
        body: JSON.stringify(body),
        headers: { 'content-type': 'application/json' },
      })
    ).json();
  const refresh = (index) =>
    fetch(`${url}/${index}/_refresh`, { method: 'POST' }).then((response) => response.text());
  return {
    count: async (index) => (await refresh(index), (await post(`/${index}/_count`, {})).count ?? 0),
    find: async (index, query) => (
      await refresh(index),
      (await post(`/${index}/_search`, { query })).hits?.hits ?? []
    ),
    async all(index) {
      await refresh(index);
      const hits = [];
      for (
        let page = await post(`/${index}/_search?scroll=1m`, { size: 10_000, sort: ['_doc'] });
        page.hits.hits.length > 0;
      ) {
        hits.push(...page.hits.hits);
        page = await post('/_search/scroll', { scroll: '1m', scroll_id: page._scroll_id });
      }
      return hits;
    },
  };
}

/** Topic names, and so index names, that no other run on a shared server has used. */
export function freshPrefix(): string {
  return `run${crypto.randomUUID().slice(0, 8)}.`;
}
