/** The elements of an array of one dimension, written as `{a,"b c",NULL}`. */
export function arrayElements(text: string, delimiter = ','): (string | null)[] {
  const elements: (string | null)[] = [];
  const last = text.length - 1;
  for (let at = 1, end; at < last; at = end + 1) {
    if (text[at] === '"') {
      for (end = at + 1; end < last && text[end] !== '"'; end++) if (text[end] === '\\') end++;
      elements.push(text.slice(at + 1, end++).replace(/\\([^])/g, '$1'));
    } else {
      end = text.indexOf(delimiter, at);
      if (end < 0) end = last;
      const element = text.slice(at, end);
      elements.push(element === 'NULL' ? null : element);
    }
  }
  return elements;
}
