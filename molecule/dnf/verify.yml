---
- name: Verify the node
  hosts: cp1
  gather_facts: false
  become: true
  vars:
    node: "{{ listing.stdout | from_json }}"
  tasks:
    - name: Read it
      ansible.builtin.command: kubectl --kubeconfig=/etc/kubernetes/admin.conf get node el1 -o json
      register: listing
      changed_when: false

    - name: Require a card, no taint and containerd 2
      ansible.builtin.assert:
        that:
          - node.status.allocatable['nvidia.com/gpu'] == '1'
          - node.spec.taints is not defined
          - node.status.nodeInfo.containerRuntimeVersion.startswith('containerd://2.')
          - "'a pod that asked for a GPU computed the right answer' in lab_log"
        quiet: true

- name: Verify the host
  hosts: el1
  gather_facts: false
  become: true
  tasks:
    - name: Require what each command prints
      ansible.builtin.command: "{{ item.command }}"
      register: answer
      changed_when: false
      failed_when: answer.rc != 0 or answer.stdout is not search(item.prints)
      loop:
        - {command: getenforce, prints: ^Permissive$}
        - {command: grep ^SELINUX= /etc/selinux/config, prints: ^SELINUX=permissive$}
        - {command: firewall-cmd --list-ports, prints: 10250/tcp}
        - {command: firewall-cmd --permanent --list-ports, prints: 10250/tcp}
        - {command: dnf --quiet list installed kernel-devel, prints: vault}
        - {command: rpm --query --info kubelet, prints: RSA/}

    - name: Require that no other kernel was installed
      ansible.builtin.shell: test "$(rpm --query kernel-core)" = "kernel-core-$(uname -r)"
      changed_when: false
