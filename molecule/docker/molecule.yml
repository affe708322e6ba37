---
# host.yml on a Docker host with a past and a running container, on a bare host, and on one with no card.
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
    - prepare
    - side_effect ../shared/remember.yml
    - check
    - side_effect ../shared/unchanged.yml
    - converge
    - side_effect ../shared/remember.yml
    - idempotence
    - side_effect ../shared/unchanged.yml
    - verify
    - destroy
