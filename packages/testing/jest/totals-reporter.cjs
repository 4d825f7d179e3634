// Names the tests that were skipped, and ends the run with one plain line of totals.
module.exports = class TotalsReporter {
  onRunComplete(_contexts, results) {
    const skipped = results.testResults
      .flatMap((file) => file.testResults)
      .filter((test) => test.status === "pending");
    for (const title of new Set(skipped.map((test) => /.*\(skipped: .*?\)/.exec(test.fullName)?.[0]))) {
      if (title) console.log(title);
    }
    const failed = results.numFailedTests + results.numRuntimeErrorTestSuites;
    const totals = `${results.numPassedTests} passed, ${failed} failed`;
    // At exit, to come after the default reporter's summary.
    process.once("exit", () => console.log(totals));
  }
};
