# Checksums, credentials and signers.
