"""PCMCI+ for `benchmarks.series`, in an interpreter of its own: a series in, its links and processor time out."""

import json
import sys
import time

import numpy as np
from scipy.special import xlogy
from threadpoolctl import threadpool_limits
from tigramite.data_processing import DataFrame
from tigramite.independence_tests.gsquared import Gsquared
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.pcmci import PCMCI


class QuickGsquared(Gsquared):
    """tigramite's G² test without its Python loop over every state of the conditions, which takes minutes a series."""

    def get_dependence_measure(self, array: np.ndarray, xyz: np.ndarray, data_type: None = None) -> float:
        first, second, *given = array.astype(np.int64)
        states, stratum = int(array.max()) + 1, np.zeros_like(first)
        for column in given:
            stratum = stratum * states + column
        stratum = np.unique(stratum, return_inverse=True)[1]
        cells = np.bincount((stratum * states + first) * states + second, minlength=(stratum.max() + 1) * states**2)
        seen = cells.reshape(-1, states, states)
        rows, columns = seen.sum(2, keepdims=True), seen.sum(1, keepdims=True)
        self._temp_dof = max(int((((rows > 0).sum((1, 2)) - 1) * ((columns > 0).sum((1, 2)) - 1)).sum()), 1)
        return float(2 * (xlogy(seen, seen) - xlogy(seen, rows * columns / rows.sum(1, keepdims=True))).sum())


request = json.load(sys.stdin)
test = ParCorr() if request["kind"] == "linear" else QuickGsquared()
if request["kind"] != "linear":
    sample = np.split(np.array(request["values"])[:, :6], [1, 2], axis=1)
    np.testing.assert_allclose(test.run_test_raw(*sample), Gsquared().run_test_raw(*sample))
with threadpool_limits(1):
    start = time.process_time()
    search = PCMCI(DataFrame(np.array(request["values"])), test)
    graph = search.run_pcmciplus(tau_max=request["lags"], pc_alpha=request["level"])["graph"]
    seconds = time.process_time() - start
print(json.dumps({"links": np.argwhere(graph != "").tolist(), "seconds": seconds}))
