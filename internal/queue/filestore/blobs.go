package filestore

import (
	"bytes"
	"context"
	"time"
)

// PutBlob implements queue.Store.
func (s *Store) PutBlob(ctx context.Context, owner, hash string, data []byte, lease time.Duration) error {
	return s.update(ctx, func(p *pool) error {
		p.dropExpiredBlobs()
		p.put(blobs, append(under(owner), hash...), data)
		p.put(blobOwners, []byte(owner), number(p.now.Add(lease).UnixMicro()))
		return nil
	})
}

// Blob implements queue.Store.
func (s *Store) Blob(ctx context.Context, owner, hash string) (data []byte, err error) {
	err = s.view(ctx, func(p *pool) error {
		if p.ownsBlobs(owner) {
			data = bytes.Clone(p.get(blobs, append(under(owner), hash...)))
		}
		return nil
	})
	return data, err
}

// KeepBlobs implements queue.Store.
func (s *Store) KeepBlobs(ctx context.Context, owner string, lease time.Duration) error {
	return s.update(ctx, func(p *pool) error {
		if p.ownsBlobs(owner) {
			p.put(blobOwners, []byte(owner), number(p.now.Add(lease).UnixMicro()))
		}
		p.dropExpiredBlobs()
		return nil
	})
}

// DropBlobs implements queue.Store.
func (s *Store) DropBlobs(ctx context.Context, owner string, hashes ...string) error {
	return s.update(ctx, func(p *pool) error {
		for _, hash := range hashes {
			p.remove(blobs, append(under(owner), hash...))
		}
		return nil
	})
}

func (p *pool) ownsBlobs(owner string) bool {
	end := p.get(blobOwners, []byte(owner))
	return end != nil && readMoment(end).After(p.now)
}

// expiredOwners count as dead workers in a pulse, so that a live one drops their blobs.
func (p *pool) expiredOwners() (owners []string) {
	for owner, end := range p.scan(blobOwners, nil, nil) {
		if !readMoment(end).After(p.now) {
			owners = append(owners, string(owner))
		}
	}
	return owners
}

func (p *pool) dropExpiredBlobs() {
	for _, owner := range p.expiredOwners() {
		p.removeAll(blobs, under(owner))
		p.remove(blobOwners, []byte(owner))
	}
}
