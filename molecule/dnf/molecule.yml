---
# Real dnf, signed rpm repositories and firewalld, through to a proven node.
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
    - side_effect ../shared/remember.yml
    - side_effect refused.yml ../shared/unchanged.yml
    - converge
    - side_effect ../shared/remember.yml
    - idempotence
    - side_effect ../shared/unchanged.yml
    - verify
    - side_effect staging.yml
    - side_effect older_toolkit.yml
    - destroy
