export * from './client';
export * from './gates';
export * from './site';
export * from './target';
export * from './wait';
