// Two small HTTP services on one port, and the shoppers who keep them busy. `storefront` calls `checkout`, which runs
// whichever release is live. Both are counted at /metrics.
import fs from 'node:fs';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { codeOf, deploys } from './releases.mjs';

const PORT = 18080;
const BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.5, Infinity];
const post = (path, body) => fetch(`http://127.0.0.1:${PORT}${path}`, { method: 'POST', body: JSON.stringify(body) });

const services = {
  async checkout(cart) {
    const release = await import(codeOf(deploys().at(-1).sha));
    return { cents: release.total(cart) };
  },
  async storefront(cart) {
    const reply = await post('/checkout', cart);
    const order = await reply.json();
    if (!reply.ok) throw new Error(`checkout answered ${reply.status}`);
    return order;
  },
};
const counts = new Map(Object.keys(services).map((name) => [name, { requests: 0, errors: 0, buckets: BUCKETS.map(() => 0) }]));

function metrics() {
  const lines = [...counts].flatMap(([name, { requests, errors, buckets }]) => [
    `http_requests_total{service="${name}"} ${requests}`,
    `http_errors_total{service="${name}"} ${errors}`,
    ...BUCKETS.map((le, i) => `http_request_seconds_bucket{service="${name}",le="${le === Infinity ? '+Inf' : le}"} ${buckets[i]}`),
  ]);
  return `${lines.join('\n')}\n`;
}

async function serve(request, response) {
  const [service, began] = [request.url.slice(1), performance.now()];
  const count = counts.get(service);
  if (service === 'metrics') return response.setHeader('content-type', 'text/plain; version=0.0.4').end(metrics());
  if (!count) return response.writeHead(404).end();
  try {
    response.end(JSON.stringify(await services[service](await json(request))));
  } catch (error) {
    count.errors += 1;
    const message = error.stack.split('\n', 2).map((line) => line.trim()).join(' ').replaceAll(new URL('.', import.meta.url).href, '');
    fs.appendFileSync(new URL('state/shop.log', import.meta.url), `${JSON.stringify({ at: new Date(), service, level: 'error', message })}\n`);
    response.writeHead(500).end('{}');
  }
  count.requests += 1;
  BUCKETS.forEach((le, i) => (count.buckets[i] += Number((performance.now() - began) / 1000 <= le)));
}

let shoppers = 0;
function shop() {
  // One shopper in three has no coupon.
  const coupon = shoppers++ % 3 ? { cents: 200 } : undefined;
  post('/storefront', { items: [{ cents: 1500 }, { cents: 499 }], coupon }).then((reply) => reply.text()).catch(console.error);
}

http.createServer(serve).listen(PORT, '127.0.0.1', () => setInterval(shop, 100));
