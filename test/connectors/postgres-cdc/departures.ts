export const DEPARTURES = [];
