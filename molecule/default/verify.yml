---
# Asks the cluster through kubectl, with none of the collection's code.
- name: Verify
  hosts: cp1
  gather_facts: false
  become: true
  environment:
    KUBECONFIG: /etc/kubernetes/admin.conf
  vars:
    classes: {gpu1: exclusive, gpu2: mps, share1: gpushare, volc1: volcano}
    offers:
      gpu1: {nvidia.com/gpu: "2"}
      gpu2: {nvidia.com/gpu.shared: "4"}
      share1: {aliyun.com/gpu-mem: "7", aliyun.com/gpu-count: "1"}
      volc1: {volcano.sh/gpu-memory: "15360", volcano.sh/gpu-number: "1"}
    tolerations: [{key: example.com/gpu, operator: Exists}]
    image: "{{ gpu_image_registry }}/library/debian:12.11-slim"
    found: "{{ (listing.stdout | from_json)['items'] }}"
    nodes: "{{ found | selectattr('kind', '==', 'Node') }}"
    pods: "{{ found | selectattr('kind', '==', 'Pod') }}"
  tasks:
    - name: Require that the hosts were compared
      ansible.builtin.assert:
        that: (lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') ~ '/witness.json') is file
        quiet: true

    - name: List nodes, pods and secrets
      ansible.builtin.command: kubectl get nodes,pods,secrets --all-namespaces -o json
      register: listing
      changed_when: false

    - name: Require each GPU node to be labelled, tainted as asked, and to offer its own resource and no other
      ansible.builtin.assert:
        that:
          - node.status.allocatable | dict2items | selectattr('key', 'search', '/') | items2dict == offers[item.key]
          - node.metadata.labels['gpufleet/class'] == item.value
          - (node.metadata.labels['classify'] | default('') == 'nvidia-gpu-plugin') == (item.value == 'exclusive')
          - node.metadata.labels['example.com/team'] == 'research'
          - node.spec.taints | map(attribute='key') | list == ['example.com/gpu']
          - node.spec.unschedulable is undefined
        quiet: true
      loop: "{{ classes | dict2items }}"
      vars:
        node: "{{ nodes | selectattr('metadata.name', '==', item.key) | first }}"

    - name: Require the plugin on GPU nodes alone, and no token or proof pod left
      ansible.builtin.assert:
        that:
          - nodes | length == 5
          - plugins | map(attribute='spec.nodeName') | sort == ['gpu1', 'gpu2', 'gpu2', 'share1', 'volc1']
          - found | selectattr('metadata.name', 'match', 'bootstrap-token-') | list == []
        quiet: true
      vars:
        plugins: "{{ pods | selectattr('metadata.name', 'match', 'gpufleet-(?!.*extender)') }}"

    - name: Start the example of each class
      ansible.builtin.command:
        cmd: kubectl create -f -
        stdin: "{{ example | combine({'spec': {'tolerations': tolerations}}, recursive=true) | to_json }}"
      changed_when: true
      loop: "{{ classes.values() | list }}"
      vars:
        text: "{{ lookup('ansible.builtin.file', playbook_dir ~ '/../../examples/' ~ item ~ '.yml') }}"
        example: "{{ text | replace('docker.io', gpu_image_registry) | from_yaml }}"

    - name: Require each to see a card on the node of its class
      ansible.builtin.command:
        argv: [kubectl, get, pod, "example-{{ item.value }}", "--output=jsonpath={.status.phase} {.spec.nodeName}"]
      register: placed
      until: placed.stdout == 'Succeeded ' ~ item.key
      retries: 60
      delay: 2
      changed_when: false
      loop: "{{ classes | dict2items }}"

    - name: Start a restricted pod with a startup probe under each class that has old images
      ansible.builtin.command:
        cmd: kubectl create -f -
        stdin: "{{ example | combine({'metadata': {'name': 'restricted-' ~ item}, 'spec': spec}, recursive=true) | to_json }}"
      changed_when: true
      loop: [gpushare, volcano]
      vars:
        text: "{{ lookup('ansible.builtin.file', playbook_dir ~ '/../../examples/' ~ item ~ '.yml') }}"
        example: "{{ text | replace('docker.io', gpu_image_registry) | from_yaml }}"
        container:
          startupProbe: {exec: {command: ["true"]}}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        spec:
          tolerations: "{{ tolerations }}"
          securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
          containers: ["{{ example.spec.containers[0] | combine(container) }}"]

    - name: Start a pod on each GPU node that asks for no card, names them all, and succeeds only if it has none
      ansible.builtin.command:
        cmd: kubectl create -f -
        stdin: "{{ pod | to_json }}"
      changed_when: true
      loop: "{{ classes | list }}"
      vars:
        pod:
          apiVersion: v1
          kind: Pod
          metadata: {name: "greedy-{{ item }}"}
          spec:
            nodeSelector: {kubernetes.io/hostname: "{{ item }}"}
            runtimeClassName: nvidia
            tolerations: "{{ tolerations }}"
            restartPolicy: Never
            containers:
              - name: job
                image: "{{ image }}"
                command: [sh, -c, "! ls /dev | grep nvidia"]
                env: [{name: NVIDIA_VISIBLE_DEVICES, value: all}]

    - name: Require all of those to succeed
      ansible.builtin.command: kubectl wait --for=jsonpath={.status.phase}=Succeeded pods --all --timeout=120s
      changed_when: false

    - name: Delete them
      ansible.builtin.command: kubectl delete pods --all
      changed_when: true

    - name: Start a pod that asks for both cards of a node
      ansible.builtin.command:
        cmd: kubectl create -f -
        stdin: "{{ pod | to_json }}"
      changed_when: true
      vars:
        pod:
          apiVersion: v1
          kind: Pod
          metadata: {name: job}
          spec:
            tolerations: "{{ tolerations }}"
            containers:
              - name: job
                image: "{{ image }}"
                command: [sleep, "600"]
                resources: {limits: {nvidia.com/gpu: 2}}

    - name: Wait for it, and for the cluster's own pods
      ansible.builtin.command: kubectl wait --for=condition=Ready pods --all --all-namespaces --timeout=180s
      changed_when: false

    - name: Require it to see them
      ansible.builtin.command: kubectl exec job -- nvidia-smi -L
      register: seen
      changed_when: false
      failed_when: seen.stdout_lines | select('search', 'Tesla T4') | list | length != 2

    - name: Require it to reach the cluster's DNS, through kube-proxy and the pod network
      ansible.builtin.command: kubectl exec job -- busybox nslookup kubernetes.default.svc.cluster.local
      register: answer
      changed_when: false
      failed_when: "'10.96.0.1' not in answer.stdout_lines | map('replace', 'Address: ', '')"

- name: Read what the runs printed
  hosts: localhost
  gather_facts: false
  vars:
    log: "{{ lookup('ansible.builtin.file', lookup('ansible.builtin.env', 'ANSIBLE_LOG_PATH')) }}"
  tasks:
    - name: Require each GPU node to have been proven by a computed result
      ansible.builtin.assert:
        that: log is search(item ~ ':.* computed the right answer on .*; a pod that asked for none got none')
        quiet: true
      loop: [gpu1, gpu2, share1, volc1]

    - name: Require no deprecation warning
      ansible.builtin.assert:
        that: warnings | length == 0
        fail_msg: "{{ warnings }}"
        quiet: true
      vars:
        warnings: "{{ log | regex_findall('\\[DEPRECATION WARNING.*') | unique }}"
