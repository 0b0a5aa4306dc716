/** Carries, percent-encoded, what the user should know when Connect's answer has no body. */
export const NOTICE_HEADER = 'headrace-notice';
