apiVersion: v2
name: coawilda
description: Replicas of the coawilda recommendation service, on a Redis that you provide
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
