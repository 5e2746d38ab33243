extends: ["spectral:oas"]
rules:
  info-contact: "off" # whoever runs a server is its contact
