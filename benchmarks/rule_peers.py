"""Weka from Debian's package, and the simulated tables that the benchmarks of rules share."""

import re
import resource
import subprocess
import tempfile
from pathlib import Path

import numpy as np

WEKA = "/usr/share/java/weka.jar"


def thirds(load, equal_width=True):
    limits = np.linspace(load.min(), load.max(), 4)[1:3] if equal_width else np.quantile(load, [1 / 3, 2 / 3])
    return np.digitize(load, limits, right=True)


def weka(learner, x, y, test_x, test_y):
    """Accuracy on the test rows, conditions, seconds that Weka says the fit took, and CPU seconds of the process."""
    with tempfile.TemporaryDirectory() as folder:
        head = ["@relation designs", *(f"@attribute x{at} numeric" for at in range(x.shape[1])), "@attribute y {0,1,2}"]
        for name, rows, labels in (("train", x, y), ("test", test_x, test_y)):
            lines = (",".join(map(str, [*row, label])) for row, label in zip(rows.tolist(), labels, strict=True))
            Path(folder, f"{name}.arff").write_text("\n".join([*head, "@data", *lines]))
        command = ["java", "-cp", WEKA, f"weka.classifiers.{learner}", "-t", "train.arff", "-T", "test.arff"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        text = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
        cpu = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
    accuracy = float(re.findall(r"Correctly Classified Instances\s+\d+\s+([\d.]+)", text)[-1]) / 100
    seconds = float(re.search(r"build model: ([\d.]+)", text)[1])
    return accuracy, len(re.findall(r"x\d+ [<>]=", text)), seconds, cpu
