---
- name: Verify the cluster
  hosts: cp1
  gather_facts: false
  become: true
  vars:
    nodes: "{{ (listing.stdout | from_json)['items'] | selectattr('metadata.name', '!=', 'cp1') }}"
  tasks:
    - name: List the nodes
      ansible.builtin.command: kubectl --kubeconfig=/etc/kubernetes/admin.conf get nodes -o json
      register: listing
      changed_when: false

    - name: Require open nodes with their cards, and each role's parameters
      ansible.builtin.assert:
        that:
          - nodes | selectattr('spec.taints', 'defined') | length == 0
          - nodes[0].status.allocatable['nvidia.com/gpu'] == '2'
          - nodes[1].status.allocatable['aliyun.com/gpu-mem'] == '7'
          - nodes[0].metadata.labels['example.com/team'] == 'research'
          - nodes[0].spec.podCIDR.startswith('10.200.')
          - "'install driver 580.178.04' in lab_log and 'as named' in lab_log"
          - "'nvidia.com/gpu: 2' in lab_log"
        quiet: true

- name: Verify the hosts
  hosts: kube_node
  gather_facts: false
  become: true
  tasks:
    - name: Look for CUDA
      ansible.builtin.stat:
        path: /usr/local/cuda-12.8/bin/nvcc
      register: nvcc

    - name: Require it only where the condition held
      ansible.builtin.assert:
        that:
          - nvcc.stat.exists == (inventory_hostname == 'gpu1')
        quiet: true
