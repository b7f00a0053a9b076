# Finding, naming and verifying faces.
paths:
  /v1/faces/detect:
    post:
      operationId: detectFaces
      summary: Find the faces in a photo
      tags: [faces]
      x-scope: identify
      x-images: true
      parameters:
        - $ref: "#/components/parameters/faceLimit"
        - $ref: "#/components/parameters/faceMinScore"
        - $ref: "#/components/parameters/faceMaxSide"
      requestBody: {$ref: "#/components/requestBodies/Image"}
      responses:
        "200":
          description: The faces, largest first.
          content:
            application/json:
              schema:
                type: object
                required: [faces]
                properties:
                  faces: {type: array, items: {$ref: "#/components/schemas/Face"}}
  /v1/faces/verify:
    post:
      operationId: verifyPair
      summary: Whether two photos show the same person
      description: Compares the largest face of each. With no gallery to learn from, it misses more than a model does.
      tags: [faces]
      x-scope: verify
      x-images: true
      parameters:
        - name: input
          in: query
          description: With `crop`, each image is a ready-cut face.
          schema: {type: string, enum: [photo, crop], default: photo}
        - name: threshold
          in: query
          description: The least similarity that is a match.
          schema: {type: number, minimum: 0, maximum: 1, default: 0.6}
        - $ref: "#/components/parameters/faceMinScore"
        - $ref: "#/components/parameters/faceMaxSide"
      requestBody: {$ref: "#/components/requestBodies/Pair"}
      responses:
        "200":
          description: The verdict, and the faces that it is about.
          content:
            application/json:
              schema:
                type: object
                required: [match, similarity, a, b]
                properties:
                  match: {type: boolean}
                  similarity: {$ref: "#/components/schemas/Similarity"}
                  a: {$ref: "#/components/schemas/Face"}
                  b: {$ref: "#/components/schemas/Face"}
  /v1/models/{model}/identify:
    parameters:
      - $ref: "#/components/parameters/modelName"
    post:
      operationId: identify
      summary: Name the faces in an image
      description: It sees every change to the gallery that has been acknowledged, with no call to train.
      tags: [faces]
      x-scope: identify
      x-images: true
      parameters:
        - name: top
          in: query
          description: Candidates for each face.
          schema: {type: integer, minimum: 1, maximum: 100, default: 1}
        - $ref: "#/components/parameters/faceThreshold"
        - $ref: "#/components/parameters/faceLimit"
        - $ref: "#/components/parameters/faceMinScore"
        - $ref: "#/components/parameters/faceMaxSide"
      requestBody: {$ref: "#/components/requestBodies/Image"}
      responses:
        "200":
          description: The faces, largest first.
          content:
            application/json:
              schema:
                type: object
                required: [faces, version]
                properties:
                  faces: {type: array, items: {$ref: "#/components/schemas/IdentifiedFace"}}
                  version: {type: integer, description: Of the trained model that answered.}
  /v1/models/{model}/subjects/{subject}/verify:
    parameters:
      - $ref: "#/components/parameters/modelName"
      - $ref: "#/components/parameters/subjectName"
    post:
      operationId: verifySubject
      summary: Whether the largest face in an image is this subject
      description: >
        A key without the read scope gets only `match` and `face`, and cannot tell an unknown subject from one who
        does not match.
      tags: [faces]
      x-scope: verify
      x-images: true
      parameters:
        - $ref: "#/components/parameters/faceThreshold"
        - $ref: "#/components/parameters/faceMinScore"
        - $ref: "#/components/parameters/faceMaxSide"
      requestBody: {$ref: "#/components/requestBodies/Image"}
      responses:
        "200":
          description: The verdict.
          content:
            application/json:
              schema:
                type: object
                required: [match, face]
                properties:
                  match: {type: boolean}
                  image: {$ref: "#/components/schemas/ImageId"}
                  distance: {type: number}
                  similarity: {$ref: "#/components/schemas/Similarity"}
                  face: {$ref: "#/components/schemas/Face"}
components:
  parameters:
    faceLimit:
      name: faces
      in: query
      description: Reads only this many faces, the largest.
      schema: {type: integer, minimum: 1, maximum: 500, default: 500}
    faceMinScore:
      name: min_score
      in: query
      description: The least score at which the detector reports a face.
      schema: {type: number, minimum: 0.05, maximum: 1, default: 0.7}
    faceMaxSide:
      name: max_side
      in: query
      description: A longer photo is searched at this size. Faces under 10 pixels wide there are missed.
      schema: {type: integer, minimum: 64, maximum: 4096, default: 1920}
    faceThreshold:
      name: threshold
      in: query
      description: Replaces the model's threshold. Lowering it needs the read scope.
      schema: {type: number, minimum: 0, maximum: 1}
  schemas:
    Similarity:
      type: number
      minimum: 0
      maximum: 1
      description: Scaled so that usually 1 to 2% of strangers reach 0.6. It is not a probability.
    Face:
      type: object
      description: A crop has only a box, which is the whole image.
      required: [box]
      properties:
        box: {$ref: "#/components/schemas/Box"}
        score: {type: number, minimum: 0, maximum: 1}
        landmarks:
          type: array
          description: The eyes, the tip of the nose and the corners of the mouth; of a pair, the image's left first.
          minItems: 5
          maxItems: 5
          items: {type: array, items: {type: number}, minItems: 2, maxItems: 2}
    IdentifiedFace:
      type: object
      required: [box, subject, candidates]
      properties:
        box: {$ref: "#/components/schemas/Box"}
        score: {$ref: "#/components/schemas/Face/properties/score"}
        landmarks: {$ref: "#/components/schemas/Face/properties/landmarks"}
        subject: {type: [string, "null"], description: Null for a stranger.}
        candidates:
          type: array
          description: One for each subject, best first. Empty for a key without the read scope.
          items:
            type: object
            required: [subject, image, distance, similarity]
            properties:
              subject: {type: string}
              image: {$ref: "#/components/schemas/ImageId"}
              distance: {type: number, description: "To that image, the subject's nearest, in the model's own units."}
              similarity: {$ref: "#/components/schemas/Similarity"}
