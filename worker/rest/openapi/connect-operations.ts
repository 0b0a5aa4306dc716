import type { Operations } from './operation.js';
import { flag, listOf, mapOf, object, oneOf, ref, text } from './schemas.js';

const connector = ref('Connector');
const config = ref('SentConfig');
const expanded = mapOf(object({}, { status: ref('Status'), info: connector }));

export const CONNECT_OPERATIONS: Operations = {
  'GET /': {
    id: 'serverInfo',
    summary: 'The version and the cluster id',
    answers: { 200: object({ version: text, commit: text, kafka_cluster_id: text }) },
  },
  'GET /health': {
    id: 'healthCheck',
    summary: 'Whether the connectors have been started',
    answers: { 200: ref('Health'), 503: ref('Health') },
  },
  'GET /connectors': {
    id: 'listConnectors',
    summary: "The connectors' names, or with expand their configs and states",
    query: { expand: listOf(oneOf('status', 'info')) },
    answers: { 200: { anyOf: [listOf(text), expanded] } },
  },
  'POST /connectors': {
    id: 'createConnector',
    summary: 'Create a connector',
    body: ref('NewConnector'),
    answers: { 201: connector },
  },
  'GET /connectors/{name}': {
    id: 'getConnector',
    summary: 'Its config and tasks',
    answers: { 200: connector },
  },
  'DELETE /connectors/{name}': {
    id: 'destroyConnector',
    summary: 'Delete it; release also frees what its upstream keeps, and clears its offsets',
    query: { release: flag },
    answers: { 204: null },
  },
  'GET /connectors/{name}/config': {
    id: 'getConnectorConfig',
    summary: 'Its config',
    answers: { 200: ref('Config') },
  },
  'PUT /connectors/{name}/config': {
    id: 'putConnectorConfig',
    summary: 'Replace its config, or create it',
    body: config,
    answers: { 200: connector, 201: connector },
  },
  'PATCH /connectors/{name}/config': {
    id: 'patchConnectorConfig',
    summary: 'Set some keys; a null removes one',
    body: config,
    answers: { 200: connector },
  },
  'GET /connectors/{name}/status': {
    id: 'getConnectorStatus',
    summary: "Its state, and its tasks'",
    answers: { 200: ref('Status') },
  },
  'PUT /connectors/{name}/pause': {
    id: 'pauseConnector',
    summary: 'Flush and stop its tasks',
    answers: { 202: null },
  },
  'PUT /connectors/{name}/resume': {
    id: 'resumeConnector',
    summary: 'Start its tasks again',
    answers: { 202: null },
  },
  'PUT /connectors/{name}/stop': {
    id: 'stopConnector',
    summary: 'Flush and remove its tasks',
    answers: { 204: null },
  },
  'POST /connectors/{name}/restart': {
    id: 'restartConnector',
    summary: 'Restart it, resolving its config again',
    query: { includeTasks: flag, onlyFailed: flag },
    answers: { 202: ref('Status'), 204: null },
  },
  'GET /connectors/{name}/tasks': {
    id: 'getTaskConfigs',
    summary: "Its tasks' configs",
    answers: { 200: listOf(ref('Task')) },
  },
  'GET /connectors/{name}/tasks/{task}/status': {
    id: 'getTaskStatus',
    summary: "A task's state",
    answers: { 200: ref('TaskStatus') },
  },
  'POST /connectors/{name}/tasks/{task}/restart': {
    id: 'restartTask',
    summary: 'Restart a task',
    answers: { 204: null },
  },
  'GET /connectors/{name}/topics': {
    id: 'getConnectorActiveTopics',
    summary: 'The topics that it has used',
    answers: { 200: mapOf(object({ topics: listOf(text) })) },
  },
  'PUT /connectors/{name}/topics/reset': {
    id: 'resetConnectorActiveTopics',
    summary: 'Forget which topics it has used',
    answers: { 202: null },
  },
  'GET /connectors/{name}/offsets': {
    id: 'getOffsets',
    summary: "A source's positions or a sink's offsets",
    answers: { 200: ref('Offsets') },
  },
  'PATCH /connectors/{name}/offsets': {
    id: 'alterConnectorOffsets',
    summary: 'Move a stopped connector; a null offset clears one partition',
    body: ref('Offsets'),
    answers: { 200: ref('Message') },
  },
  'DELETE /connectors/{name}/offsets': {
    id: 'resetConnectorOffsets',
    summary: "Clear a stopped connector's offsets",
    answers: { 200: ref('Message') },
  },
  'GET /connector-plugins': {
    id: 'listConnectorPlugins',
    summary: 'The connectors, or with connectorsOnly=false every plugin',
    query: { connectorsOnly: flag },
    answers: { 200: listOf(ref('Plugin')) },
  },
  'GET /connector-plugins/{plugin}/config': {
    id: 'getConnectorConfigDef',
    summary: "A plugin's keys",
    query: { version: text },
    answers: { 200: listOf(ref('Definition')) },
  },
  'PUT /connector-plugins/{plugin}/config/validate': {
    id: 'validateConfigs',
    summary: 'Every problem of a config, by key',
    body: config,
    answers: { 200: ref('Validation') },
  },
  'GET /admin/loggers': {
    id: 'listLoggers',
    summary: "Every logger's level",
    answers: { 200: mapOf(ref('Logger')) },
  },
  'GET /admin/loggers/{logger}': {
    id: 'getLogger',
    summary: "A logger's level",
    answers: { 200: ref('Logger') },
  },
  'PUT /admin/loggers/{logger}': {
    id: 'setLevel',
    summary: 'Set the level of a logger and of all below it',
    query: { scope: oneOf('worker', 'cluster') },
    body: object({ level: ref('Level') }),
    answers: { 200: listOf(text), 204: null },
  },
};
