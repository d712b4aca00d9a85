package v1alpha1

// ConditionReady is true when the provider's pods run with all the settings
// of the spec. When false, it has the reason of the condition that is in the
// way, or one of its own.
const ConditionReady = "Ready"

// The reasons that only [ConditionReady] has.
const (
	// ReasonReady says that the new pods are available and the old ones gone.
	ReasonReady = "Ready"
	// ReasonRollingOut says that the new pods are not all available yet.
	ReasonRollingOut = "RollingOut"
	// ReasonRolloutFailed says that the new pods fail, whatever the old ones do.
	ReasonRolloutFailed = "RolloutFailed"
	// ReasonScaledToZero says that the Deployment wants no pods.
	ReasonScaledToZero = "ScaledToZero"
)

// ConditionReconciling is present, and true, while the tuning is not ready but may
// become so without an edit. It has the reason of Ready. Flux's health check reads
// it as in progress.
const ConditionReconciling = "Reconciling"

// ConditionStalled replaces [ConditionReconciling] when a problem that no retry
// fixes has outlasted the manager's --stall-after. It has the reason of Ready.
// Flux's health check reads it as failed.
const ConditionStalled = "Stalled"

// ConditionValid is true when the release accepts every setting of the spec.
const ConditionValid = "Valid"

// The reasons of [ConditionValid].
const (
	// ReasonValid says that no setting is rejected.
	ReasonValid = "Valid"
	// ReasonInvalidSettings says that some settings are left out.
	ReasonInvalidSettings = "InvalidSettings"
	// ReasonUnknownRelease says that neither the catalog nor a flag set knows
	// the release, so that nothing is judged or changed.
	ReasonUnknownRelease = "UnknownRelease"
)

// ConditionApplied is true when the stored Deployment has the spec's valid settings.
const ConditionApplied = "Applied"

// The reasons of [ConditionApplied], beside [ReasonUnknownRelease].
const (
	// ReasonApplied says that the Deployment needs no further change.
	ReasonApplied = "Applied"
	// ReasonPaused says that the settings last applied are held. The
	// condition is false when edits wait.
	ReasonPaused = "Paused"
	// ReasonWritePending says that a change waits for the write interval or a retry.
	ReasonWritePending = "WritePending"
	// ReasonNoDeployment says that no Deployment in the namespace runs the provider.
	ReasonNoDeployment = "NoDeployment"
	// ReasonAmbiguousTarget says that several do, and spec.target must choose.
	ReasonAmbiguousTarget = "AmbiguousTarget"
	// ReasonConflict says that an older tuning governs the Deployment.
	ReasonConflict = "Conflict"
	// ReasonNamespaceExcluded says that the tuning is in the manager's own
	// namespace, where the webhook does not act.
	ReasonNamespaceExcluded = "NamespaceExcluded"
	// ReasonWebhookUnreachable says that the API server stores the Deployment
	// without an answer from the webhook.
	ReasonWebhookUnreachable = "WebhookUnreachable"
	// ReasonWriteFailed says that the API server refuses to patch the Deployment.
	ReasonWriteFailed = "WriteFailed"
	// ReasonReadFailed says that the manager cannot read what it renders from.
	ReasonReadFailed = "ReadFailed"
	// ReasonCatalogSkew says that the replicas' catalogs differ, and that the
	// older one leaves the newer one's render alone.
	ReasonCatalogSkew = "CatalogSkew"
	// ReasonRenderOverruled says that the webhook answers, but that the stored
	// arguments are not the ones that the controller expects.
	ReasonRenderOverruled = "RenderOverruled"
)

// ConditionRestorable is true when deleting the tuning would bring back the
// installer's arguments. While it is false they come back with the
// installer's next apply.
const ConditionRestorable = "Restorable"

// The reasons of [ConditionRestorable].
const (
	// ReasonRestorable says that the installer's arguments are on record, or in place.
	ReasonRestorable = "Restorable"
	// ReasonRecordCorrupt says that the Deployment's record could not be read.
	ReasonRecordCorrupt = "RecordCorrupt"
	// ReasonRecordOversized says that the record is, or would be, too large.
	ReasonRecordOversized = "RecordOversized"
	// ReasonRecordDeleted says that the record was removed while the webhook was down.
	ReasonRecordDeleted = "RecordDeleted"
	// ReasonRecordUntrusted says that restoring from the record would change
	// what a tuning may not change, or that it is another Deployment's.
	ReasonRecordUntrusted = "RecordUntrusted"
	// ReasonRecordNewerFormat says that a later version of the manager wrote
	// the record. It is also a reason of [ConditionApplied].
	ReasonRecordNewerFormat = "RecordNewerFormat"
)
