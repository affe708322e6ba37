---
# site.yml on the demo's five hosts.
prerun: false
ansible:
  cfg:
    defaults:
      callback_result_format: yaml
      display_skipped_hosts: false
    connection:
      pipelining: true
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/collections
    ANSIBLE_LOG_PATH: ${MOLECULE_EPHEMERAL_DIRECTORY}/ansible.log
  executor:
    backend: ansible-playbook
    args:
      ansible_playbook:
        - --diff
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/inventories/lab
        - --extra-vars=@${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/vars/lab.yml
        - --extra-vars=@${MOLECULE_SCENARIO_DIRECTORY}/vars/lab.yml
  playbooks:
    create: ../shared/create.yml
    destroy: ../shared/destroy.yml
    side_effect: ../shared/unchanged.yml  # with none named here, molecule passes over the side effects below
scenario:
  test_sequence:
    - destroy
    - create
    - side_effect ../shared/remember.yml
    - check
    - side_effect ../shared/unchanged.yml planned.yml
    - converge
    - side_effect ../shared/remember.yml
    - idempotence
    - side_effect ../shared/unchanged.yml
    - verify
    - destroy
