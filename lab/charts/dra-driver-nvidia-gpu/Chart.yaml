---
apiVersion: v2
name: dra-driver-nvidia-gpu
description: The lab's stand-in for the chart of NVIDIA's DRA driver, without compute domains or the webhook
version: 0.4.1
appVersion: 0.4.1
