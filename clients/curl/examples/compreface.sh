# shellcheck shell=bash
# CompreFace's API. Its key must be limited to one model, and this ERASES everyone in it. PHOTO shows one person.

R=$S/api/v1/recognition
curl "$R/subjects" -H 'Content-Type: application/json' -d '{"subject": "Ann"}'
expect '.subject == "Ann"'
IMAGE=$(curl "$R/faces?subject=Ann" -F "file=@$PHOTO" | jq -r .image_id)

curl "$R/recognize" -F "file=@$PHOTO"
expect '.result[0].subjects[0].subject == "Ann"'
curl "$R/faces/$IMAGE/verify" -F "file=@$PHOTO"
expect '.result[0].similarity > 0.6'
curl "$S/api/v1/detection/detect" -F "file=@$PHOTO"
expect '.result | length == 1'
curl "$S/api/v1/verification/verify" -F "source_image=@$PHOTO" -F "target_image=@$PHOTO"
expect '.result[0].face_matches[0].similarity > 0.6'

curl -X PUT "$R/subjects/Ann" -H 'Content-Type: application/json' -d '{"subject": "Anna"}'
expect .updated
curl "$R/subjects"
expect '.subjects == ["Anna"]'
curl "$R/subjects/"
expect '.subjects == ["Anna"]'
curl "$R/faces?subject=Anna"
expect '.total_elements == 1'
curl "$R/faces/$IMAGE/img" >face.jpg
expect_text JFIF

# Erase one image, a list of them, a subject's, a subject, and everyone.
curl -X DELETE "$R/faces/$IMAGE"
IMAGE=$(curl "$R/faces?subject=Anna" -F "file=@$PHOTO" | jq -r .image_id)
curl "$R/faces/delete" -H 'Content-Type: application/json' -d "[\"$IMAGE\"]"
expect 'length == 1'
curl -X DELETE "$R/faces?subject=Anna"
curl -X DELETE "$R/subjects/Anna"
expect '.subject == "Anna"'
curl -X DELETE "$R/subjects"
expect '.deleted == 0'
