// Every Node process of a gate loads this through NODE_OPTIONS, so any version of Node must be able to parse it.
try {
  if (process.env.CREW_TEST_REPORTS && parseInt(process.versions.node, 10) >= 16) require("./node.cjs");
} catch (_) {
  // The suite goes on unheard.
}
