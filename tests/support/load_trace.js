// Loads a trace with the engine of Chromium's DevTools, and prints what that made of it.
// usage: node load_trace.js NODE_MODULES TRACE
/* eslint-env node */

const [modules, path] = process.argv.slice(2);

function describe(node) {
  const {name, ts, dur, args} = node.entry;
  return {name, ts, dur, args, children: node.children.map(describe)};
}

async function main() {
  const folder = `${modules}/@paulirish/trace_engine`;
  const {polyfillDOMRect} = await import(`${folder}/analyze-trace.mjs`);
  const {TraceModel, Handlers} = await import(`${folder}/models/trace/trace.js`);
  polyfillDOMRect();
  const model = TraceModel.Model.createWithAllHandlers();
  await model.parse(JSON.parse(require("fs").readFileSync(path, "utf8")).traceEvents);

  const {data} = model.parsedTrace();
  const threads = Handlers.Threads.threadsInTrace(data).map(
    thread => [thread.name, [...thread.tree.roots].map(describe)]);
  const flows = data.Flows.flows.map(flow => flow.map(({tid, name}) => [tid, name]));
  console.log(JSON.stringify({threads: Object.fromEntries(threads), flows}));
}

main();
