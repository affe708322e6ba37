---
# AWX's address and token come from CONTROLLER_HOST and CONTROLLER_OAUTH_TOKEN. docs/how-to/awx.md has the variables.
- name: Load the project, templates, workflow and schedules into AWX
  hosts: localhost
  gather_facts: false
  vars:
    gpu_awx_name: gpufleet
    gpu_awx_organization: Default
  vars_files:
    - vars/questions.yml
    - vars/jobs.yml
  tasks:
    - name: Require what only you know
      ansible.builtin.validate_argument_spec:
        argument_spec:
          gpu_awx_scm_url: {required: true}
          gpu_awx_image: {required: true}
          gpu_awx_inventory: {required: true}
          gpu_awx_machine_credential: {required: true}

    - name: Register the execution environment
      awx.awx.execution_environment:
        name: "{{ gpu_awx_name }}"
        organization: "{{ gpu_awx_organization }}"
        image: "{{ gpu_awx_image }}"
        credential: "{{ gpu_awx_registry_credential | default(omit, true) }}"

    - name: Create the project, and wait for its checkout
      awx.awx.project:
        name: "{{ gpu_awx_name }}"
        organization: "{{ gpu_awx_organization }}"
        scm_type: git
        scm_url: "{{ gpu_awx_scm_url }}"
        scm_branch: "{{ gpu_awx_scm_branch | default(omit, true) }}"
        credential: "{{ gpu_awx_scm_credential | default(omit, true) }}"
        default_environment: "{{ gpu_awx_name }}"
        scm_update_on_launch: false  # or the code could change between a plan and its approval

    - name: Create the job templates
      awx.awx.job_template:
        name: "{{ gpu_awx_name }}: {{ item.name }}"
        description: "{{ item.description }}"
        organization: "{{ gpu_awx_organization }}"
        project: "{{ gpu_awx_name }}"
        playbook: playbooks/{{ item.name }}.yml
        inventory: "{{ gpu_awx_inventory }}"
        credentials: >-
          {{ [gpu_awx_machine_credential, gpu_awx_kubernetes_credential | default(''),
              gpu_awx_vault_credential | default('')] | select | list }}
        forks: 20
        ask_limit_on_launch: true
        ask_job_type_on_launch: true
        ask_diff_mode_on_launch: true
        survey_enabled: true
        survey_spec:
          name: ""
          description: ""
          spec: "{{ item.questions | map('extract', __gpu_questions) | list }}"
      loop: "{{ __gpu_templates }}"
      loop_control:
        label: "{{ item.name }}"

    - name: Create the workflow
      awx.awx.workflow_job_template:
        name: "{{ gpu_awx_name }}: {{ __gpu_workflow.name }}"
        description: "{{ __gpu_workflow.description }}"
        organization: "{{ gpu_awx_organization }}"
        extra_vars: "{{ __gpu_workflow.extra_vars }}"
        ask_limit_on_launch: true
        survey_enabled: true
        survey_spec:
          name: ""
          description: ""
          spec: "{{ __gpu_workflow.questions | map('extract', __gpu_questions) | list }}"
        workflow_nodes: "{{ __gpu_workflow.nodes }}"

    - name: Create the schedules that start turned off, and never turn one off again
      awx.awx.schedule:
        <<: &schedule
          name: "{{ gpu_awx_name }}: {{ item.name }}"
          description: "{{ item.description }}"
          organization: "{{ gpu_awx_organization }}"
          unified_job_template: "{{ gpu_awx_name }}: {{ item.template }}"
          rrule: "{{ item.rrule }}"
          extra_data: "{{ item.extra_data }}"
        enabled: false
        state: exists
      loop: "{{ __gpu_schedules | selectattr('starts_off', 'defined') | list }}"
      loop_control:
        label: "{{ item.name }}"

    - name: Create or update every schedule
      awx.awx.schedule: *schedule
      loop: "{{ __gpu_schedules }}"
      loop_control:
        label: "{{ item.name }}"
