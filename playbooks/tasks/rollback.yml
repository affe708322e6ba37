---
- name: Note the failure
  ansible.builtin.set_fact:
    __gpu_failure: "{{ ansible_failed_result.msg | default('see above') }}"

- name: Put the host back as it was, and prove it
  when: __gpu_plan.job.rollback is defined and not ansible_failed_result.awaits_reboot | default(false)
  block:
    - name: Put only the objects back, as a node that was not drained is unchanged
      gpufleet.k8s.internal_revert_objects:
        plans: "{{ [__gpu_plan] }}"
      when: __gpu_taken_out is failed

    - name: Put files and objects back, and plan the rest of the way
      gpufleet.k8s.internal_begin_rollback:
        plan: "{{ __gpu_plan }}"
      register: __gpu_way_back
      when: __gpu_taken_out is not failed

    - name: Take it
      when: __gpu_way_back.plan is defined
      block:
        - name: Follow that plan from here on
          ansible.builtin.set_fact:
            __gpu_plan: "{{ __gpu_way_back.plan }}"

        - name: Apply the plan
          ansible.builtin.import_tasks: roles.yml

        - name: Prove the result
          ansible.builtin.import_tasks: proof.yml

        - name: Note that it worked
          ansible.builtin.set_fact:
            __gpu_failure: "{{ __gpu_failure }}\nThe change was rolled back. {{ __gpu_plan.job.rollback.result }}."
  rescue:
    - name: Note that it failed too
      ansible.builtin.set_fact:
        __gpu_failure: "{{ __gpu_failure }}\nRolling back failed too: {{ ansible_failed_result.msg | default('see above') }}"
