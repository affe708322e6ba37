---
- name: Require hosts to run on, and tags that we know
  gpufleet.k8s.internal_check_inventory:
    job: "{{ __gpu_job | default('') }}"
    playbook: "{{ __gpu_playbook | default('site') }}"
  run_once: true
  register: __gpu_tags
  tags: always

- name: Refuse to skip every task
  ansible.builtin.fail:
    msg: Every task here has the tag always, so nothing would run. Take always and tagged out of --skip-tags.
  run_once: true
  when: __gpu_tags is not defined
