---
# For the task that every host runs. With the filter `default` in their place, each worker would load all of Ansible's filters.
__gpu_job: ""
__gpu_only_class: ""
