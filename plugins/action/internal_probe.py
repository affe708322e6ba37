"""Hands a host its plan, after checking that the packages and files in it can be had."""

from pathlib import Path

from ansible.errors import AnsibleError
from ansible.utils.display import Display

from ..module_utils.machine import sha256
from ..plugin_utils.errors import FleetError
from ..plugin_utils.plan import draft, supplies
from ..plugin_utils.relay import Parcel, RelayAction
from ..plugin_utils.values import Data, plain


class ActionModule(RelayAction):
    def act(self, args: Data) -> Data:
        seen = self.task_vars["__gpu_seen"]
        if not seen["passed_over"] and "lost" in seen:
            return {"unreachable": True, "msg": seen["lost"]}
        plan = plain(self.task_vars["__gpu_fleet"]["hosts"].get(self.task_vars["inventory_hostname"])) or draft.idle()
        if seen["passed_over"] and not plan["node"]:
            return plan
        if seen["problems"]:
            plan["refusals"] = plain(seen["problems"]) + plan["refusals"]
        if "error" in seen:
            plan["refusals"].append(str(FleetError(f"The host can't be read: {seen['error']}", plain(seen["advice"]))))
        try:
            self._probe(plan)
        except FleetError as error:
            plan["refusals"].append(str(error))
        return {**plan, "changed": bool(self._task.check_mode and plan["steps"])}

    def _probe(self, plan: Data) -> None:
        works, files, programs = (plan.pop(f"needs_{kind}") for kind in ("packages", "files", "programs"))
        plan.update(installers={need["dest"]: need for need in files if "dest" in need}, optional_packages=[])
        urls = [need for need in files if "url" in need and not self._fetched_for_all(need, plan)]
        for need in files:
            if "file" in need:
                plan["refusals"] += supplies.file_refusals(need, self._controller_file(need))
        if not (works or urls or programs):
            return
        found = plain(
            self.module(
                "internal_probe",
                packages=supplies.query(works, plan["disable_sources"]) if works else None,
                downloads=[{"url": need["url"], "digest": need["digest"]} for need in urls],
                programs=[need["name"] for need in programs],
                proxy=plan["proxy"],
            )
        )
        for need, answer in zip(urls, found["downloads"], strict=True):
            plan["refusals"] += supplies.file_refusals(need, answer)
        plan["refusals"] += [need["refusal"] for need in programs if need["name"] in found["missing_programs"]]
        if works:
            plan["refusals"] += supplies.package_refusals(works, found["packages"])
            plan["optional_packages"] = supplies.optional_packages(works, found["packages"])
            plan["notes"] += supplies.omissions(works, plan["optional_packages"])

    def _fetched_for_all(self, need: Data, plan: Data) -> bool:
        """Download a file for all hosts, if that falls to this one. Say whether it needs no further probe."""
        if not need.get("fetches") or self._task.check_mode or plan["refusals"]:
            return False
        try:
            found = self.module("internal_transfer", step="download", source=need["url"], proxy=plan["proxy"])[
                "offered"
            ]
            if "error" in found:
                raise FleetError(found["error"])
            if refusals := supplies.file_refusals(need, found):
                self.module("internal_transfer", step="withdraw")
                plan["refusals"] += refusals
            else:
                self.collect(Parcel(need["url"], need["sha256"]), found)
        except FleetError as error:
            Display().warning(f"{self.subject}: It could not get {need['dest']} for the other hosts too: {error}")
            return False
        return True

    def _controller_file(self, need: Data) -> Data:
        """A relative path is looked for where Ansible looks for files, then in the working directory."""
        try:
            path = Path(self._find_needle("files", need["file"]))
        except AnsibleError:
            path = Path(need["file"]).expanduser().absolute()
        need["file"] = str(path)
        try:
            with path.open("rb") as stream:
                return {"sha256": sha256(stream) if need["digest"] else ""}
        except OSError as error:
            return {"error": error.strerror}
