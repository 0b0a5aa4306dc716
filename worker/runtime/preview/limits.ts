/** Records a source, table or topic. */
export const USUAL_RECORDS = 3;
export const MAX_RECORDS = 20;
/** Tables a source, and topics a sink. */
export const MAX_TOPICS = 10;
