---
# Brings the installer that the plan wants at the path __gpu_installer.
- name: Make the folder for installers
  ansible.builtin.file:
    path: "{{ __gpu_installer | dirname }}"
    state: directory
    mode: "0700"

- name: Take the installer that one host downloaded for all
  gpufleet.k8s.internal_deliver_installer:
    installer: "{{ __gpu_source }}"
  register: __gpu_delivery
  when: __gpu_source.shared

- name: Download the installer
  ansible.builtin.get_url:
    url: "{{ __gpu_source.url }}"
    dest: "{{ __gpu_installer }}"
    checksum: "{{ 'sha256:' ~ __gpu_source.sha256 if __gpu_source.sha256 else omit }}"
    force: "{{ not __gpu_source.sha256 }}"
    tmp_dest: "{{ __gpu_installer | dirname }}"
    timeout: 60
    mode: "0600"
  environment: "{{ __gpu_plan.package_setup.proxy }}"
  when: __gpu_source.url is defined and not __gpu_delivery.delivered | default(false)

- name: Copy the installer from the controller
  ansible.builtin.copy:
    src: "{{ __gpu_source.file }}"
    dest: "{{ __gpu_installer }}"
    mode: "0600"
  diff: false
  when: __gpu_source.file is defined
