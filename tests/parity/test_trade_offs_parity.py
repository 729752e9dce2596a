import numpy as np
import pytest

import denselet

NAMES = "PrecisionAtRecall RecallAtPrecision SensitivityAtSpecificity SpecificityAtSensitivity"


@pytest.mark.parametrize("name", NAMES.split())
@pytest.mark.parametrize("arguments", [(0.7,), (0.4, 11, 1), (0.5, 1)])
def test_a_rate_at_another_is_kerass(real_keras, name, arguments):
    scores, draws, weights = np.random.default_rng(0).random((3, 80, 2), "float32")
    theirs = getattr(real_keras.metrics, name)(*arguments)
    ours = denselet.metrics.deserialize(real_keras.metrics.serialize(theirs))
    for metric in (ours, theirs):
        metric.update_state((draws < scores).astype("float32"), scores, weights[:, :1])
    assert float(ours.result()) == pytest.approx(float(theirs.result()), abs=1e-5)
    assert type(theirs).from_config(ours.get_config()).get_config() == theirs.get_config()
