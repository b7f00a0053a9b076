paths:
  /v1/flow:
    post:
      operationId: flow
      summary: Dense optical flow between two images of one size
      description: Pixel (x, y) of `a` moved to (x + u, y + v) in `b`. Settings that are not given come from the preset.
      tags: [flow]
      x-scope: sessions
      x-images: true
      parameters:
        - $ref: "#/components/parameters/flowPreset"
        - $ref: "#/components/parameters/flowFinestLevel"
        - $ref: "#/components/parameters/flowPatchSize"
        - $ref: "#/components/parameters/flowPatchStride"
        - $ref: "#/components/parameters/flowPasses"
        - $ref: "#/components/parameters/flowIterations"
        - $ref: "#/components/parameters/flowMedians"
        - $ref: "#/components/parameters/flowRefinements"
        - $ref: "#/components/parameters/flowRefinedLevels"
        - $ref: "#/components/parameters/flowSweeps"
        - $ref: "#/components/parameters/flowFormat"
        - $ref: "#/components/parameters/flowStep"
        - $ref: "#/components/parameters/flowMax"
        - $ref: "#/components/parameters/flowPoints"
        - $ref: "#/components/parameters/flowThreshold"
      requestBody: {$ref: "#/components/requestBodies/Pair"}
      responses:
        "200":
          description: The flow, in the format that was asked for.
          headers:
            X-Scene-Cut: {$ref: "#/components/headers/SceneCut"}
            X-Flow-Max: {$ref: "#/components/headers/FlowMax"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Flow"}
            application/octet-stream: {schema: {$ref: "#/components/schemas/File"}}
            image/png: {schema: {$ref: "#/components/schemas/File"}}
  /v1/sessions/{id}:
    put:
      parameters:
        - $ref: "#/components/parameters/flowPreset"
        - $ref: "#/components/parameters/flowFinestLevel"
        - $ref: "#/components/parameters/flowPatchSize"
        - $ref: "#/components/parameters/flowPatchStride"
        - $ref: "#/components/parameters/flowPasses"
        - $ref: "#/components/parameters/flowIterations"
        - $ref: "#/components/parameters/flowMedians"
        - $ref: "#/components/parameters/flowRefinements"
        - $ref: "#/components/parameters/flowRefinedLevels"
        - $ref: "#/components/parameters/flowSweeps"
  /v1/sessions/{id}/frames:
    post:
      parameters:
        - $ref: "#/components/parameters/flowFormat"
        - $ref: "#/components/parameters/flowStep"
        - $ref: "#/components/parameters/flowMax"
        - $ref: "#/components/parameters/flowPoints"
        - $ref: "#/components/parameters/flowThreshold"
      responses:
        "200":
          headers:
            X-Frame: {description: "In a flow session, the frame's number.", schema: {type: integer}}
            X-Scene-Cut: {$ref: "#/components/headers/SceneCut"}
            X-Flow-Max: {$ref: "#/components/headers/FlowMax"}
          content:
            application/octet-stream: {schema: {$ref: "#/components/schemas/File"}}
            image/png: {schema: {$ref: "#/components/schemas/File"}}
components:
  headers:
    SceneCut: {description: "Flow's `scene_cut`, for replies that are not JSON.", schema: {type: boolean}}
    FlowMax: {description: The `max` that a `color` reply was drawn with., schema: {type: number}}
  parameters:
    flowPreset:
      name: preset
      in: query
      x-kinds: [flow]
      description: >
        How hard to work. `fast` solves at a quarter of the frame's width, `balanced` at half, `accurate` at full
        size.
      schema: {type: string, enum: [fast, balanced, accurate], default: balanced}
    flowFinestLevel:
      name: finest_level
      in: query
      x-kinds: [flow]
      description: The last pyramid level that is solved. 0 is full size, and each further one is half the last.
      schema: {type: integer, minimum: 0, maximum: 4}
    flowPatchSize:
      name: patch_size
      in: query
      x-kinds: [flow]
      description: >
        The side of a matched patch, in that level's pixels: 4, 8, 12 or 16.
      schema: {type: integer, minimum: 4, maximum: 16}
    flowPatchStride:
      name: patch_stride
      in: query
      x-kinds: [flow]
      description: >
        From one patch to the next, from a quarter of `patch_size` to all of it. With `patch_size` given, half of
        that.
      schema: {type: integer, minimum: 1, maximum: 16}
    flowPasses:
      name: passes
      in: query
      x-kinds: [flow]
      description: Of the search at each level. Each further pass doubles how far good matches spread.
      schema: {type: integer, minimum: 1, maximum: 6}
    flowIterations:
      name: iterations
      in: query
      x-kinds: [flow]
      description: The most Gauss-Newton steps of a patch in one pass.
      schema: {type: integer, minimum: 0, maximum: 16}
    flowMedians:
      name: medians
      in: query
      x-kinds: [flow]
      description: Colour-guided medians at each level. Each further one doubles how far occlusions are filled.
      schema: {type: integer, minimum: 0, maximum: 6}
    flowRefinements:
      name: refinements
      in: query
      x-kinds: [flow]
      description: Variational rounds at the finest level. 0 turns refinement off at every level.
      schema: {type: integer, minimum: 0, maximum: 8}
    flowRefinedLevels:
      name: refined_levels
      in: query
      x-kinds: [flow]
      description: How many levels, from the finest up, are refined. Those above the finest take one round.
      schema: {type: integer, minimum: 1, maximum: 16}
    flowSweeps:
      name: sweeps
      in: query
      x-kinds: [flow]
      description: Of successive over-relaxation in one round.
      schema: {type: integer, minimum: 1, maximum: 50}
    flowFormat:
      name: format
      in: query
      x-kinds: [flow]
      description: >
        `json` and `flo` are the field. `half` is the field as a NumPy .npy file of 16-bit floats with a 128-byte
        header. `kitti` is KITTI's 16-bit PNG, `color` Middlebury's colour wheel, and `occlusion` a PNG that is white
        where a pixel is not seen in the second frame. `points` and `summary` are small JSON replies.
      schema: {type: string, enum: [json, flo, half, kitti, color, occlusion, points, summary], default: json}
    flowStep:
      name: step
      in: query
      x-kinds: [flow]
      description: Samples every step-th pixel from (0, 0). Motion stays in full-size pixels.
      schema: {type: integer, minimum: 1, maximum: 32768, default: 1}
    flowMax:
      name: max
      in: query
      x-kinds: [flow]
      description: >
        With `color`, the length of motion that is drawn fully saturated. The default is the field's longest.
      schema: {type: number, minimum: 0.001, maximum: 100000}
    flowPoints:
      name: points
      in: query
      x-kinds: [flow]
      description: Up to 2,000 places in the first frame, as `x,y,x,y...`. It implies `format=points`.
      schema: {type: string, examples: ["120,80,300.5,200"]}
    flowThreshold:
      name: threshold
      in: query
      x-kinds: [flow]
      description: With `summary`, how many pixels a motion must differ from the camera's to count as moving.
      schema: {type: number, minimum: 0.05, maximum: 10000, default: 1}
  schemas:
    SessionKind: {enum: [flow]}
    Frame:
      properties:
        settings: {$ref: "#/components/schemas/FlowSettings"}
        <<: &flow
          scene_cut: {type: boolean, description: "The frames show different scenes, so the flow means nothing."}
          width: {type: integer, description: Samples in a row of a field.}
          height: {type: integer}
          step: {type: integer}
          u: {type: array, items: {type: number}, description: "Motion to the right, row by row, to 0.01 pixel."}
          v: {type: array, items: {type: number}, description: Motion downward.}
          points: {type: array, items: {$ref: "#/components/schemas/PointFlow"}}
          mean: {type: number, description: The mean length of motion.}
          largest: {type: number, description: The longest motion.}
          camera: {$ref: "#/components/schemas/CameraMotion"}
          moving: {type: array, maxItems: 64, items: {$ref: "#/components/schemas/Mover"}, description: Largest first.}
    Flow: {type: object, required: [scene_cut], properties: *flow}
    Session:
      properties:
        settings: {$ref: "#/components/schemas/FlowSettings"}
    FlowSettings:
      type: object
      description: What a flow session's preset and options came to, by the options' names.
      additionalProperties: {type: integer}
    PointFlow:
      type: object
      required: [x, y, u, v, occluded]
      properties:
        x: {type: number}
        y: {type: number}
        u: {type: number}
        v: {type: number}
        occluded: {type: boolean, description: "It is not seen in the second frame, so its motion is a guess."}
    CameraMotion:
      type: object
      description: The affine motion that most of the frame follows. `u` and `v` are at the frame's centre.
      required: [u, v, matrix, share]
      properties:
        u: {type: number}
        v: {type: number}
        matrix:
          type: array
          description: Three rows of three, which map a pixel of the first frame to the second.
          items: {type: array, items: {type: number}}
        share: {type: number, minimum: 0, maximum: 1, description: Of the frame that follows it.}
    Mover:
      type: object
      description: A region of the first frame. `u` and `v` are its mean motion less the camera's.
      required: [box, area, u, v]
      properties:
        box: {$ref: "#/components/schemas/Box"}
        area: {type: integer, description: In pixels.}
        u: {type: number}
        v: {type: number}
