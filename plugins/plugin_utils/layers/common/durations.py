"""How long the long steps usually take on a server. These are estimates, which no timeout depends on."""

from ...model.roles import AnyStep, CudaLayer, DriverLayer, JobLayer, KubeadmLayer

_BUILD, _REBOOT = "2 to 6 minutes", "3 to 15 minutes"


def of_steps(job: JobLayer, driver: DriverLayer, cuda: CudaLayer, kubeadm: KubeadmLayer) -> dict[str, str]:
    """Return the duration of each long step, by the step's text."""
    of_driver: dict[AnyStep, str] = {"install": _BUILD, "build": _BUILD, "reboot": _REBOOT}
    return {
        **{step.text: _REBOOT for step in job.steps if step.name == "reboot"},
        **{step.text: of_driver[step.name] for step in driver.steps if step.name in of_driver},
        **{step.text: "5 to 15 minutes" for step in cuda.steps if step.name == "install"},
        **{step.text: "1 to 3 minutes" for step in kubeadm.steps if step.name == "init"},
        **{step.text: "2 to 5 minutes" for step in kubeadm.steps if step.name == "upgrade_control_plane"},
    }
