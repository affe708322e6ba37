"""The logic of the role kubeadm."""
