# Argo CD's health check for tunings. Merge it into Argo CD's ConfigMap:
#   kubectl patch configmap argocd-cm -n argocd --patch-file config/argocd/argocd-cm.yaml
# A ProviderFlagSet has no status, so it needs none.
data:
  resource.customizations.health.capiflags.io_ProviderTuning: &health |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for capiflags to see this generation"}
    end

    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready, stalled = conditions.Ready or {}, conditions.Stalled or {}
    local reconciling = conditions.Reconciling or {}

    if stalled.status == "True" then
      return {status = "Degraded", message = stalled.message}
    elseif ready.reason == "Paused" then
      return {status = "Suspended", message = ready.message}
    elseif ready.status == "True" or ready.reason == "ScaledToZero" then
      return {status = "Healthy", message = ready.message}
    end
    return {status = "Progressing", message = reconciling.message or ready.message}
  resource.customizations.health.capiflags.io_DefaultTuning: *health
