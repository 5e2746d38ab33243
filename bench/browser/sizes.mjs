import { once } from "node:events";
import { get } from "node:http";

/** Returns the bytes that cross the network for a browser that accepts brotli. */
async function sizeOnWire(url) {
  const [response] = await once(get(url, { headers: { "Accept-Encoding": "br" } }), "response");
  if (response.headers["content-encoding"] !== "br") throw new Error(`${url} is not served with brotli`);
  return Buffer.concat(await response.toArray()).length;
}

export async function sizes({ url }) {
  const loader = await (await fetch(`${url}/stepwell.js`)).text();
  const part = (pattern) => `${url}/${loader.match(pattern)[0]}`;
  const imported = [...loader.matchAll(/(?:from|import)\s*"\.\/(stepwell\/[^"]+)"/g)].map(
    ([, path]) => `${url}/${path}`,
  );
  const row = async (work, urls, limit) => {
    const size = (await Promise.all(urls.map(sizeOnWire))).reduce((sum, each) => sum + each) / 1000;
    return { work, ours: `${size.toFixed(1)} KB`, target: limit && `${limit} KB`, met: limit && size <= limit };
  };
  return [
    await row("Script loaded up front (brotli)", [`${url}/stepwell.js`, ...imported], 15),
    await row("Host script, loaded late (brotli)", [part(/stepwell\/host-\w+\.js/)]),
    await row("WASM module, loaded late (brotli)", [part(/stepwell\/engine-\w+\.wasm/)], 800),
  ];
}
