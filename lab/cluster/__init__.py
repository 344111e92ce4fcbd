"""A real Kubernetes control plane, and a node agent of ours in place of kubelets."""
