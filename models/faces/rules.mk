# The detector's weights are an ONNX file, which protobuf-c reads. `make run` fetches them.

LIBRARIES += libprotobuf-c
ONNX_READER := $(BUILD)/models/faces/onnx.pb-c
GENERATED_HEADERS += $(ONNX_READER).h
GENERATED_MODEL_SOURCES += $(ONNX_READER).c

$(ONNX_READER).c $(ONNX_READER).h &: models/faces/onnx.proto
	@echo "GEN  $@"
	@mkdir -p $(@D)
	@protoc-c --c_out=$(BUILD) $<

# `make run` goes on without the weights, and follows a --weights or --data-dir in ARGS.
option_in_args = $(patsubst --$1=%,%,$(filter --$1=%,$(subst --$1 ,--$1=,$(strip $(ARGS)))))
WEIGHTS ?= $(or $(call option_in_args,weights),$(addsuffix /weights,$(call option_in_args,data-dir)))
BEFORE_RUN += weights-if-possible

.PHONY: weights weights-if-possible
weights:
	@deploy/fetch-weights $(WEIGHTS)

weights-if-possible:
	@deploy/fetch-weights $(WEIGHTS) || true
