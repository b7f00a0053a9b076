paths:
  /v1/sessions/{id}:
    put:
      parameters:
        - $ref: "#/components/parameters/trackBox"
        - $ref: "#/components/parameters/trackFaces"
        - name: method
          in: query
          x-kinds: [track]
          description: >
            `fused` is colour and a correlation filter, and `camshift` colour alone. The classic methods equal
            OpenCV's.
          schema: {type: string, enum: [fused, camshift, classic-camshift, classic-meanshift], default: fused}
        - name: model
          in: query
          x-kinds: [track]
          description: A face model, by which each target carries a `subject`. With no `box`, it implies `faces`.
          schema: {$ref: "#/components/schemas/Name"}
  /v1/sessions/{id}/frames:
    post:
      parameters:
        - $ref: "#/components/parameters/trackBox"
        - $ref: "#/components/parameters/trackFaces"
        - name: move
          in: query
          x-kinds: [track]
          description: Learns a target afresh at a place in this frame, as `id,x,y,width,height`. Repeat it for more.
          schema: {type: array, maxItems: 256, items: {type: string, examples: ["0,120,80,60,60"]}}
        - name: output
          in: query
          x-kinds: [track]
          description: >
            `overlay` is a JPEG of the frame with the windows drawn, dashed if lost. `back-projection` is a PNG of
            each pixel's likelihood of being a target's.
          schema: {type: string, enum: [json, overlay, back-projection], default: json}
      responses:
        "200":
          content:
            image/jpeg: {schema: {$ref: "#/components/schemas/File"}}
            image/png: {schema: {$ref: "#/components/schemas/File"}}
  /v1/sessions/{id}/targets/{target}:
    parameters:
      - $ref: "#/components/parameters/sessionId"
      - {name: target, in: path, required: true, schema: {type: integer, minimum: 0}}
    delete:
      operationId: deleteTarget
      summary: Stop tracking one target
      tags: [sessions]
      x-scope: sessions
      responses:
        "204": {description: It is gone.}
components:
  parameters:
    trackBox:
      name: box
      in: query
      x-kinds: [track]
      description: A new target in this frame, as `x,y,width,height`. Repeat it for more.
      schema: {type: array, maxItems: 256, items: {type: string, examples: ["120,80,60,60"]}}
    trackFaces:
      name: faces
      in: query
      x-kinds: [track]
      description: Starts a target from each face in this frame that is in no target's window.
      schema: {type: boolean}
  schemas:
    SessionKind: {enum: [track]}
    Frame:
      properties:
        targets: {type: array, items: {$ref: "#/components/schemas/Target"}}
    Session:
      properties:
        method: {type: string}
        model: {type: string}
        targets: {type: array, items: {$ref: "#/components/schemas/Target"}}
    Target:
      type: object
      required: [id, status, recovered, confidence, window, ellipse]
      properties:
        id: {type: integer, description: Never used again within the session.}
        status: {type: string, enum: [tracking, lost], description: A lost target keeps its last window.}
        recovered: {type: boolean, description: It was lost in the frame before.}
        subject:
          type: [string, "null"]
          description: If the session has a `model` that the key may identify with. Null for a stranger.
        confidence: {type: number, minimum: 0, maximum: 1}
        window: {$ref: "#/components/schemas/Box"}
        ellipse:
          type: object
          description: As OpenCV's RotatedRect, with the angle in degrees.
          required: [cx, cy, width, height, angle]
          properties:
            cx: {type: number}
            cy: {type: number}
            width: {type: number}
            height: {type: number}
            angle: {type: number}
