# The detector's weights are an ONNX file, which protobuf-c reads. `make run` fetches them.

LIBRARIES += libprotobuf-c
ONNX_READER := $(BUILD)/models/faces/onnx.pb-c
GENERATED_HEADERS += $(ONNX_READER).h
GENERATED_MODEL_SOURCES += $(ONNX_READER).c

$(ONNX_READER).c $(ONNX_READER).h &: models/faces/onnx.proto
	@echo "GEN  $@"
	@mkdir -p $(@D)
	@protoc-c --c_out=$(BUILD) $<
