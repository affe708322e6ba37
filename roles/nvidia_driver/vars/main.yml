---
__gpu_driver: "{{ __gpu_plan.nvidia_driver }}"
# A long command may outlive its run, and with this the next run waits for it.
__gpu_busy: [flock, --shared, --close, /run/gpufleet.lock]
__gpu_tarballs: "{{ __gpu_prebuilt.tarballs if __gpu_driver.prebuild is defined else [] }}"
# The installer unpacks over a gigabyte and runs it, and /tmp is often small or noexec.
__gpu_installer_environment: "{{ __gpu_driver.environment | combine({'TMPDIR': __gpu_driver.installer | dirname}) }}"
