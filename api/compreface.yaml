# CompreFace's API, version 1.2. The key selects the model: it must be limited to exactly one.
paths:
  /api/v1/recognition/subjects:
    post:
      operationId: comprefaceAddSubject
      summary: Add a subject with no images
      tags: [compreface]
      x-scope: enrol
      requestBody: &subjectBody
        required: true
        content: &subject
          application/json:
            schema: {type: object, required: [subject], properties: {subject: {type: string}}}
      responses:
        "201": {description: The subject., content: *subject}
        default: &refusal {$ref: "#/components/responses/ComprefaceError"}
    get: &listSubjects
      operationId: comprefaceListSubjects
      summary: List all subjects
      tags: [compreface]
      x-scope: read
      responses:
        "200":
          description: Their names.
          content:
            application/json:
              schema: {type: object, required: [subjects], properties: {subjects: {type: array, items: {type: string}}}}
        default: *refusal
    delete:
      operationId: comprefaceDeleteSubjects
      summary: Erase all subjects
      tags: [compreface]
      x-scope: admin
      responses: &deleted
        "200":
          description: How many there were.
          content:
            application/json:
              schema: {type: object, required: [deleted], properties: {deleted: {type: integer}}}
        default: *refusal
  /api/v1/recognition/subjects/:
    get:
      <<: *listSubjects
      operationId: comprefaceListSubjectsWithSlash
  /api/v1/recognition/subjects/{subject}:
    parameters:
      - $ref: "#/components/parameters/subjectName"
    put:
      operationId: comprefaceRenameSubject
      summary: Rename a subject, or merge them into another
      tags: [compreface]
      x-scope: admin
      requestBody: *subjectBody
      responses:
        "200":
          description: It is done.
          content:
            application/json:
              schema: {type: object, required: [updated], properties: {updated: {type: boolean}}}
        default: *refusal
    delete:
      operationId: comprefaceDeleteSubject
      summary: Erase a subject
      tags: [compreface]
      x-scope: admin
      responses:
        "200": {description: The subject., content: *subject}
        default: *refusal
  /api/v1/recognition/faces:
    post:
      operationId: comprefaceAddFace
      summary: Enrol an image with exactly one face
      tags: [compreface]
      x-scope: enrol
      parameters:
        - {name: subject, in: query, description: "Required, here or as a field of the form.", schema: {type: string}}
        - &score
          name: det_prob_threshold
          in: query
          description: The least score at which the detector reports a face.
          schema: {type: number, minimum: 0, maximum: 1}
      requestBody: &file
        required: true
        content:
          multipart/form-data:
            schema: {type: object, required: [file], properties: {file: {$ref: "#/components/schemas/File"}}}
          application/json:
            schema: {type: object, required: [file], properties: {file: {$ref: "#/components/schemas/Base64"}}}
      responses:
        "201": &example
          description: The image.
          content:
            application/json: {schema: {$ref: "#/components/schemas/ComprefaceImage"}}
        default: *refusal
    get:
      operationId: comprefaceListFaces
      summary: List images
      tags: [compreface]
      x-scope: read
      parameters:
        - {name: page, in: query, description: From 0., schema: {type: integer, minimum: 0, maximum: 1000000, default: 0}}
        - {name: size, in: query, description: Of a page., schema: {type: integer, minimum: 1, maximum: 100000, default: 20}}
        - &ofSubject {name: subject, in: query, description: Only this subject's., schema: {type: string, minLength: 1}}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [faces, page_number, page_size, total_pages, total_elements]
                properties:
                  faces: &examples {type: array, items: {$ref: "#/components/schemas/ComprefaceImage"}}
                  page_number: {type: integer}
                  page_size: {type: integer}
                  total_pages: {type: integer}
                  total_elements: {type: integer}
        default: *refusal
    delete:
      operationId: comprefaceDeleteFaces
      summary: Erase a subject's images, or everyone's, and keep the names
      tags: [compreface]
      x-scope: admin
      parameters: [*ofSubject]
      responses: *deleted
  /api/v1/recognition/faces/delete:
    post:
      operationId: comprefaceDeleteListedFaces
      summary: Erase images by id, ignoring unknown ones
      tags: [compreface]
      x-scope: admin
      requestBody:
        required: true
        content:
          application/json: {schema: {type: array, items: {type: string}}}
      responses:
        "200":
          description: The images that were erased.
          content:
            application/json: {schema: *examples}
        default: *refusal
  /api/v1/recognition/faces/{image}:
    parameters:
      - &image {name: image, in: path, required: true, schema: {$ref: "#/components/schemas/ImageId"}}
    delete:
      operationId: comprefaceDeleteFace
      summary: Erase an image
      tags: [compreface]
      x-scope: admin
      responses: {"200": *example, default: *refusal}
  /api/v1/recognition/faces/{image}/img:
    parameters: [*image]
    get:
      operationId: comprefaceGetFace
      summary: The face as it is stored
      tags: [compreface]
      x-scope: read
      responses: {"200": {$ref: "#/components/responses/Image"}, default: *refusal}
  /api/v1/recognition/faces/{image}/verify:
    parameters: [*image]
    post:
      operationId: comprefaceVerifyFace
      summary: Compare each face in an image with a stored one
      tags: [compreface]
      x-scope: verify
      parameters: &detection
        - &limit
          name: limit
          in: query
          description: Reads only this many faces, the largest; 0 for all.
          schema: {type: integer, minimum: 0, default: 0}
        - *score
        - &plugins
          name: face_plugins
          in: query
          description: Separated by commas. `landmarks` adds five points; others are ignored.
          schema: {type: string}
        - &status {name: status, in: query, description: Ignored., schema: {type: boolean}}
      requestBody: *file
      responses: &faces
        "200":
          description: The faces, largest first.
          content:
            application/json:
              schema:
                type: object
                required: [result]
                properties:
                  result: &faceList {type: array, items: {$ref: "#/components/schemas/ComprefaceFace"}}
        default: *refusal
  /api/v1/recognition/recognize:
    post:
      operationId: comprefaceRecognize
      summary: Name the faces in an image
      description: A key without the read scope gets only the best subject, and only at the model's threshold.
      tags: [compreface]
      x-scope: identify
      parameters:
        - *limit
        - *score
        - *plugins
        - *status
        - name: prediction_count
          in: query
          description: Subjects for each face; no more than 100 are given.
          schema: {type: integer, minimum: 1, default: 1}
        - name: detect_faces
          in: query
          description: With false, the image is one face, from brow to chin.
          schema: {type: boolean, default: true}
      requestBody: *file
      responses: *faces
  /api/v1/detection/detect:
    post:
      operationId: comprefaceDetect
      summary: Find the faces in a photo
      tags: [compreface]
      x-scope: identify
      parameters: *detection
      requestBody: *file
      responses: *faces
  /api/v1/verification/verify:
    post:
      operationId: comprefaceVerify
      summary: Compare each face in the target with the largest in the source
      tags: [compreface]
      x-scope: verify
      parameters: *detection
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [source_image, target_image]
              properties:
                source_image: {$ref: "#/components/schemas/File"}
                target_image: {$ref: "#/components/schemas/File"}
          application/json:
            schema:
              type: object
              required: [source_image, target_image]
              properties:
                source_image: {$ref: "#/components/schemas/Base64"}
                target_image: {$ref: "#/components/schemas/Base64"}
      responses:
        "200":
          description: One result, for the source's face.
          content:
            application/json:
              schema:
                type: object
                required: [result]
                properties:
                  result:
                    type: array
                    items:
                      type: object
                      required: [source_image_face, face_matches]
                      properties:
                        source_image_face: {$ref: "#/components/schemas/ComprefaceFace"}
                        face_matches: *faceList
        default: *refusal
components:
  responses:
    ComprefaceError:
      description: >
        A refusal. The codes are 10 (unknown key), 20 (no key), 28 (no face), 31 (several faces), 42 (no such
        subject), 43 (the subject exists), and 0 for any other.
      content:
        application/json:
          schema: {type: object, required: [message, code], properties: {message: {type: string}, code: {type: integer}}}
  schemas:
    ComprefaceImage:
      type: object
      required: [image_id, subject]
      properties: {image_id: {$ref: "#/components/schemas/ImageId"}, subject: {type: string}}
    ComprefaceFace:
      type: object
      required: [box]
      properties:
        box:
          type: object
          required: [probability, x_min, y_min, x_max, y_max]
          properties:
            probability: {type: number}
            x_min: {type: integer}
            y_min: {type: integer}
            x_max: {type: integer}
            y_max: {type: integer}
        landmarks: {$ref: "#/components/schemas/Face/properties/landmarks"}
        similarity: {$ref: "#/components/schemas/Similarity"}
        subjects:
          type: array
          items:
            type: object
            required: [subject, similarity]
            properties: {subject: {type: string}, similarity: {$ref: "#/components/schemas/Similarity"}}
