# Copied from config/webhook/service.yaml by `make generate`. DO NOT EDIT.
apiVersion: v1
kind: Service
metadata:
  name: capiflags-webhook
  namespace: capiflags-system
spec:
  selector:
    app.kubernetes.io/name: capiflags
  ports:
  - name: webhook
    port: 443
    targetPort: webhook
