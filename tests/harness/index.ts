export * from './client';
export * from './gates';
export * from './seeded';
export * from './site';
export * from './target';
export * from './wait';
