// Addresses within the console: #/models/wine@2/predict?name=value

export function address(parts, query) {
  const path = parts.map((part) => encodeURIComponent(part).replaceAll("%40", "@")).join("/");
  return `#/${path}${query ? `?${new URLSearchParams(query)}` : ""}`;
}

/** The parts are names, which hold nothing that needs decoding. */
export function here() {
  const [path, query] = location.hash.slice(1).split("?");
  return { parts: path.split("/").filter(Boolean), query: new URLSearchParams(query) };
}

export function refresh() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function go(parts, query) {
  const target = address(parts, query);
  if (target === location.hash) refresh();
  else location.hash = target;
}
