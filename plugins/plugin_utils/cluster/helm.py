"""Installs a chart with the controller's Helm, on the run's own credential."""

import json
import os
import subprocess
from functools import partial
from pathlib import Path

import yaml

from ..model.errors import FleetError
from ..model.settings import Settings
from ..model.values import Data, dig, merged, numbers
from ..model.work import Chart
from . import unnamed_files
from .api import Api


def _source(chart: Chart, settings: Settings) -> list[str]:
    place = str(settings[chart["variable"]])
    if place.startswith("http") and not place.endswith(".tgz"):
        return [f"--repo={place}", f"--version={chart['version']}", "--", chart["release"], chart["name"]]
    place = place if "://" in place else str(Path(place).expanduser().absolute())
    return [f"--version={chart['version']}", "--", chart["release"], place]


def _helm(verb: str, words: list[str], values: Data, settings: Settings, kubeconfig: Data) -> tuple[str, str]:
    """Return Helm's output, and its complaint if it has one."""
    program, timeout = settings["gpu_helm_program"], settings["gpu_cluster_timeout"]
    # HELM_KUBE* would override the kubeconfig.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HELM_KUBE")}
    try:
        done = subprocess.run(
            [
                program,
                verb,
                f"--kubeconfig={unnamed_files.holding(json.dumps(kubeconfig))}",
                *([] if verb == "version" else [f"--timeout={timeout}s"]),
                *words,
            ],
            input=json.dumps(values, default=str),
            env=environment,
            capture_output=True,
            text=True,
            timeout=2 * timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise FleetError(f"Helm gave no answer in {2 * timeout} s.", "Check the controller's network.") from None
    except OSError as error:
        raise FleetError(
            f"A chart needs Helm on the controller, but {program} fails: {error.strerror}.",
            "Install Helm 3 or later there, or name it in gpu_helm_program.",
        ) from None
    return done.stdout, (done.stderr.strip()[-1000:] or f"it exited with {done.returncode}") if done.returncode else ""


def _with_chart(verb: str, flags: list[str], chart: Chart, settings: Settings, kubeconfig: Data) -> str:
    words = [*flags, f"--namespace={chart['namespace']}", "--values=-", *_source(chart, settings)]
    output, complaint = _helm(verb, words, chart["values"], settings, kubeconfig)
    if complaint:
        raise FleetError(
            f"Helm failed on the chart {chart['name']} {chart['version']}: {complaint}",
            f"Check {chart['variable']}, and the version and values that go with it.",
        )
    return output


def render(chart: Chart, settings: Settings, kubernetes_version: str) -> str:
    """This needs no cluster."""
    return _with_chart("template", [f"--kube-version={kubernetes_version}"], chart, settings, {})


def workloads(chart: Chart, settings: Settings, kubernetes_version: str) -> list[Data]:
    """Return the chart's DaemonSets and Deployments."""
    documents = yaml.safe_load_all(render(chart, settings, kubernetes_version))
    return [
        merged({"metadata": {"namespace": chart["namespace"]}}, each)
        for each in documents
        if dig(each, "kind") in ("DaemonSet", "Deployment")
    ]


def _client_side(settings: Settings) -> list[str]:
    """Helm 4 would apply on the server, and stop at each field that we or a chart's own jobs have patched since."""
    version, __ = _helm("version", ["--short"], {}, settings, {})
    return ["--server-side=false"] if numbers(version) >= (4,) else []


def install(api: Api, chart: Chart, settings: Settings) -> None:
    flags = ["--install", "--create-namespace", "--reset-values", *_client_side(settings)]
    flags += ["--skip-crds"] * chart.get("skip_crds", False)
    _with_chart("upgrade", flags, chart, settings, api.kubeconfig())


def _on_release(verb: str, api: Api, release: str, namespace: str, settings: Settings) -> None:
    flags = _client_side(settings) if verb == "rollback" else []
    __, complaint = _helm(verb, [*flags, f"--namespace={namespace}", "--", release], {}, settings, api.kubeconfig())
    if complaint:
        raise FleetError(f"helm {verb} failed on {release}: {complaint}", "Mend that and run again.")


uninstall = partial(_on_release, "uninstall")
roll_back = partial(_on_release, "rollback")  # by one revision
