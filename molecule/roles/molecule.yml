---
# The plays of the roles' READMEs, which build a cluster with no playbook of ours.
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
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory
        - --extra-vars=@${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/vars/lab.yml
  playbooks:
    create: ../shared/create.yml
    destroy: ../shared/destroy.yml
    side_effect: ../shared/unchanged.yml  # with none named here, molecule passes over the side effects below
scenario:
  test_sequence:
    - destroy
    - create
    - converge
    - idempotence
    - verify
    - destroy
