---
- name: Get ready what can be, before any node is taken out of service
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'serving') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  tags: always
  become: true
  any_errors_fatal: true
  tasks:
    - name: Try the proof's image
      gpufleet.k8s.internal_try_proof_image:
        node: "{{ __gpu_plan.node }}"
      when:
        - "'prove' in __gpu_plan.verify.steps"
        - __gpu_plan.container_runtime.steps | length == 0  # which may change how it pulls

    - name: Stage the driver's installers
      ansible.builtin.include_role:
        name: gpufleet.k8s.internal_installer
      vars:
        __gpu_installer: "{{ item }}"
      loop: "{{ __gpu_plan.installers | select('search', '/nvidia-driver-') | list }}"

    - name: Stage the driver's packages
      gpufleet.k8s.internal_stage_packages:
        plan: "{{ __gpu_plan.nvidia_driver }}"
        setup: "{{ __gpu_plan.package_setup }}"
      when: __gpu_plan.nvidia_driver.steps | length > 0

    - name: Build the driver's module (usually 2 to 6 minutes)
      ansible.builtin.include_role:
        name: gpufleet.k8s.nvidia_driver
        tasks_from: prepare
      when: __gpu_plan.nvidia_driver.prebuild is defined or __gpu_plan.nvidia_driver.trial.ahead | default(false)

    - name: Keep nouveau and nova from loading
      ansible.builtin.include_role:
        name: gpufleet.k8s.nvidia_driver
        tasks_from: blacklist
      when: "'blacklist' in __gpu_plan.nvidia_driver.steps"

    - name: Change the cluster's side, or leave it as it was
      run_once: true
      block:
        - name: Deploy what each class needs in the cluster
          gpufleet.k8s.internal_deploy_plugins:
            plans: "{{ ansible_play_batch | map('extract', __gpu_fleet.hosts) | list }}"
          register: __gpu_deployed
      rescue:
        - name: Put back what was deployed before
          gpufleet.k8s.internal_revert_objects:
            plans: "{{ ansible_play_batch | map('extract', __gpu_fleet.hosts) | list }}"

        - name: Stop before any node is taken out of service
          ansible.builtin.fail:
            msg: "No node was taken out of service: {{ __gpu_deployed.msg }}"

- name: Change hosts that are in use, a few at a time
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'serving') }}"
  strategy: ansible.builtin.linear
  serial: "{{ query('gpufleet.k8s.internal_hosts', 'batches') }}"
  gather_facts: false
  tags: always
  become: true
  vars:
    __gpu_prepared: true
  tasks:
    - name: Reboot no control plane on which etcd's quorum hangs
      gpufleet.k8s.internal_require_quorum:
      any_errors_fatal: true
      when: "'reboot' in __gpu_plan.job.steps + __gpu_plan.nvidia_driver.steps"

    - name: Wait until this batch may be out of service
      gpufleet.k8s.internal_take_turn:
        plans: "{{ ansible_play_batch | map('extract', __gpu_fleet.hosts) | list }}"
        max_unavailable: "{{ __gpu_fleet.max_unavailable }}"
      run_once: true
      any_errors_fatal: true
      when: __gpu_fleet.claims | length > 0 and not __gpu_fleet.destroys

    - name: Let each node of the batch finish or fail by itself
      block:
        - name: Apply the plan
          ansible.builtin.import_tasks: ../tasks/roles.yml

        - name: Wait for a control plane that was rebooted and stays out of service
          gpufleet.k8s.internal_await_control_plane:
          when:
            - "'reboot' in __gpu_plan.job.steps"
            - "'prove' not in __gpu_plan.verify.steps"  # which waits for it too

        - name: Prove the result
          ansible.builtin.import_tasks: ../tasks/proof.yml
      rescue:
        - name: Roll back
          ansible.builtin.include_tasks: ../tasks/rollback.yml

        - name: Put the reason on a node that stays out of service
          gpufleet.k8s.internal_note_failure:
            node: "{{ __gpu_plan.node }}"
            failure: "{{ __gpu_failure }}"
          when: __gpu_plan.service.taint

    - name: Stop before the next batch
      ansible.builtin.fail:
        msg: "No further node is changed, because one failed: {{ __gpu_failure | default('its connection was lost') }}"
      when: __gpu_failure is defined or ansible_play_hosts | length < ansible_play_hosts_all | length
      any_errors_fatal: true
