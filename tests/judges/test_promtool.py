"""Prometheus' own promtool runs our alert rules on series in the exporter's shape."""

import subprocess

import pytest
import yaml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.classes import alerts

from tests.judges import programs

CARD = 'node="gpu1",UUID="GPU-1",pci_bus_id="00000000:3B:00.0",modelName="Tesla T4"'
SOUND = {'XID_ERRORS err_code="0"': "0x60", "ROW_REMAP_FAILURE": "0x60", "UNCORRECTABLE_REMAPPED_ROWS": "4x60"}


@pytest.fixture(scope="module")
def promtool():
    return programs.program("trixie", "usr/bin/promtool").path


def _series(name, service):
    metric, __, label = name.partition(" ")
    if metric == "up":
        return f'up{{service="{service}",node="gpu1"}}'
    return f'DCGM_FI_DEV_{metric}{{service="{service}",{CARD},{label}}}'


def run(promtool, folder, series, check, service="ours"):
    (folder / "rules.yml").write_text(yaml.safe_dump({"groups": [{"name": "ours", "rules": alerts.rules("ours")}]}))
    given = [{"series": _series(name, service), "values": values} for name, values in series.items()]
    test = {"rule_files": ["rules.yml"], "tests": [{"interval": "1m", "input_series": given, **check}]}
    (folder / "test.yml").write_text(yaml.safe_dump(test))
    done = subprocess.run(
        [promtool, "test", "rules", "test.yml"], cwd=folder, capture_output=True, text=True, check=False
    )
    return done.returncode, done.stdout + done.stderr


def firing(*expected):
    samples = [{"labels": f"{{{labels}}}", "value": 1} for labels in expected]
    query = 'count by (alertname, remedy) (ALERTS{alertstate="firing"})'
    return {"promql_expr_test": [{"expr": query, "eval_time": "55m", "exp_samples": samples}]}


@pytest.mark.parametrize(
    ("series", "expected"),
    [
        ({**SOUND, "up": "1x60"}, []),
        ({'XID_ERRORS err_code="13"': "13x60", 'XID_ERRORS err_code="1190"': "1190x60"}, []),
        ({'XID_ERRORS err_code="119"': "119x60"}, ['alertname="GpuFatalXid",remedy="reset"']),
        (
            {'XID_ERRORS err_code="79"': "_x40 79 stale", 'XID_ERRORS err_code="45"': "_x41 45x20"},
            ['alertname="GpuFatalXid",remedy="reboot"'],
        ),
        ({'XID_ERRORS err_code="119"': "119x10 stale"}, []),
        (
            {'ROW_REMAP_FAILURE pod="a"': "1x60", 'ROW_REMAP_FAILURE pod="b"': "1x60"},
            ['alertname="GpuRowRemapFailed",remedy="replace"'],
        ),
        (
            {'UNCORRECTABLE_REMAPPED_ROWS pod="a"': "4x40 stale", 'UNCORRECTABLE_REMAPPED_ROWS pod="b"': "_x41 5x20"},
            ['alertname="GpuUncorrectableMemoryError",remedy="reset"'],
        ),
        ({"up": "1x30 0x30"}, ['alertname="GpuExporterDown"']),
        ({"up": "1x50 0x10"}, []),
    ],
    ids=["sound", "harmless", "fatal", "overwritten", "past", "remap", "new row", "silent", "restarting"],
)
def test_the_alerts_that_fire(promtool, tmp_path, series, expected):
    code, output = run(promtool, tmp_path, series, firing(*expected))
    assert code == 0, output


def test_an_alert_names_its_card_and_another_exporters_series_raise_none(promtool, tmp_path):
    series = {'XID_ERRORS err_code="119"': "119x60"}
    assert run(promtool, tmp_path, series, firing(), service="theirs")[0] == 0
    code, output = run(
        promtool, tmp_path, series, {"alert_rule_test": [{"eval_time": "5m", "alertname": "GpuFatalXid"}]}
    )
    assert code and "The card 00000000:3B:00.0 of gpu1 logged Xid 119." in output
