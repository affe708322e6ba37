---
apiVersion: v2
name: hami
description: The lab's stand-in for HAMi's chart, without its monitor and its certificate jobs
version: 2.10.0
appVersion: 2.10.0
