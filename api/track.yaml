paths:
  /v1/sessions/{id}:
    put:
      parameters:
        - name: box
          in: query
          x-kinds: [track]
          description: A target, as `x,y,width,height`. Repeat it for more.
          schema: {type: array, maxItems: 256, items: {type: string, examples: ["120,80,60,60"]}}
        - name: method
          in: query
          x-kinds: [track]
          schema: {type: string, enum: [classic-camshift, classic-meanshift], default: classic-camshift}
components:
  schemas:
    SessionKind: {enum: [track]}
    Frame:
      properties:
        targets: {type: array, items: {$ref: "#/components/schemas/Target"}}
    Session:
      properties:
        method: {type: string}
        targets: {type: array, items: {$ref: "#/components/schemas/Target"}}
    Target:
      type: object
      required: [id, status, confidence, window, ellipse]
      properties:
        id: {type: integer, description: Never used again within the session.}
        status: {type: string, enum: [tracking, lost], description: A lost target keeps its last window.}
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
